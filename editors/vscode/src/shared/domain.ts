import type { Triple } from "./reports";

export const DOMAIN_HINT = "Three positive sizes for I, J and K, as in 128, 128, 80";

/** The server takes each size as a 32-bit integer. */
const LARGEST_SIZE = 2 ** 31 - 1;

/** Null for no text, which asks for the default; undefined for text that is no domain. */
export function parseDomain(text: string): Triple | null | undefined {
  if (text.trim() === "") return null;
  const words = text.trim().split(/\s*[,x×\s]\s*/);
  const isSize = (word: string) => /^\d+$/.test(word) && Number(word) >= 1 && Number(word) <= LARGEST_SIZE;
  return words.length === 3 && words.every(isSize) ? (words.map(Number) as Triple) : undefined;
}

export function domainText(domain: readonly number[] | null): string {
  return domain?.join(" × ") ?? "";
}
