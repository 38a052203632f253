const NAMES: Record<string, string> = { gtscript: "GTScript", fortran: "Fortran", dace: "DaCe", devito: "Devito" };

export function languageName(language: string): string {
  return NAMES[language] ?? language;
}
