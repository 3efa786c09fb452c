/** As picocolors gives them. Written out, so that the library's types need no other package. */
export type Colors = Record<
  'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta',
  (text: string | undefined) => string
>;

export const NO_COLORS: Colors = {
  bold: String,
  dim: String,
  red: String,
  green: String,
  yellow: String,
  cyan: String,
  magenta: String,
};
