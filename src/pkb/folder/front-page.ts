// The board that a PKB's branch shows on its host. It lies among the rows, and is none of them.

export const FRONT_PAGE = 'README.md';

const MARK = '<!-- pkb-sync: board.';
export const FRONT_PAGE_LINE: string = `${MARK} Each write renews this file. To keep your own, remove this line. -->`;

export function isFrontPage(text: string): boolean {
  return text.trimStart().startsWith(MARK);
}
