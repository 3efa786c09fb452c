// The words that give a row's sections their meaning. Rows store them, so they never change.

export const NOTE_HEADING = '## Note';
export const COMPLETION_HEADING = '## Completion Evidence';
export const RELEASE_HEADING = '## Release: ';
export const RECEIPT = 'Receipt: pkb-sync ';
export const WITHDRAWN = 'Withdrawn: pkb-sync ';
export const PROVES = 'Proves: pkb-sync ';
export const CHECK = 'Check ';
export const TICKED = 'Ticked as done';
export const RELEASED = 'Released: ';
/** Some servers release to `review` in place of `merge_ready`. This line tells that from a real review. */
export const MERGE_LINE = 'It turns done when its tick is merged.';
/** The reason that such a server is given. In rows of 0.1.0 it is the only sign. */
export const MERGE_REASON = 'Ready to merge.';

/** What follows it, up to the first section, is a description. So no line of that is taken for the goal. */
export const DESCRIPTION_MARK = '<!-- pkb-sync: description -->';

/** Lines that would pass for the start of a section. */
const OWN_LINE =
  /^(?=\*\*\d{4}-\d\d-\d\d \d|## (?:Release|Completion Evidence|Subtasks|Note)|Check (?:passed|waived): |<!-- pkb-sync|\\)/gm;

/** A user's text, in a form in which none of it is taken for a section, a receipt, a proof or a trunk's commit. */
export function asBodyText(text: string): string {
  // Readers drop a carriage return, which could join two harmless parts.
  return text
    .replace(/\r(?!\n)/g, '\n')
    .replace(OWN_LINE, '\\')
    .replace(/(?<=Receipt|## Release|^Trunk)(\\*): /gm, '$1\\: ');
}

export function fromBodyText(text: string): string {
  return text.replace(/^\\/gm, '').replace(/(?<=Receipt|## Release|^Trunk)(\\*)\\: /gm, '$1: ');
}
