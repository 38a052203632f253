const NAMES: Record<string, string> = { gtscript: "GTScript", fortran: "Fortran" };

export function languageName(language: string): string {
  return NAMES[language] ?? language;
}
