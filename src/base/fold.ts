// Text as people type it when they look for something.

const NOT_ASCII = /[^\0-~]/;
/** In other scripts a mark makes another letter, as in が, й and कि. */
const ACCENTS = /(?<=[A-ZΑ-ΩЕ])[\u0300-\u036f]+|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]/g;
/** Unicode does not take these letters apart. */
const PLAIN: Record<string, string> = { Ø: 'O', Ł: 'L', Đ: 'D', Ħ: 'H', Æ: 'AE', Œ: 'OE' };
const FUSED = /[ØŁĐĦÆŒ]/g;

/** Equal for texts that differ only in letter case, accents or character width. */
export function foldText(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toUpperCase();
  // Either case alone would keep ß from ẞ and SS, or ς from σ.
  return text
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .replace(FUSED, (letter) => PLAIN[letter] as string)
    .replace(ACCENTS, '')
    .normalize();
}
