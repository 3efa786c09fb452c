// Dates in the reader's own language and zone.

const DAY = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** What is no date is shown as it was typed. */
function formatted(format: Intl.DateTimeFormat, text: string): string {
  return Number.isNaN(Date.parse(text)) ? text : format.format(new Date(text));
}

export const dayWords = (day: string): string => formatted(DAY, day.slice(0, 10));
export const momentWords = (moment: string): string => formatted(MOMENT, moment);

export function agoWords(moment: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(moment)) / 60_000);
  if (minutes < 1) return 'just now';
  const [size, unit] = minutes < 60 ? [1, 'minute'] : minutes < 48 * 60 ? [60, 'hour'] : [24 * 60, 'day'];
  return new Intl.RelativeTimeFormat('en').format(-Math.floor(minutes / size), unit as Intl.RelativeTimeFormatUnit);
}
