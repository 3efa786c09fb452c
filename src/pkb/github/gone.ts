import { printable } from '../../base/text.js';
import type { Api } from './api.js';
import { idOf } from './issue.js';
import type { RestIssue } from './rest.js';

/**
 * What became of an issue that the repository lacks, where GitHub tells: only REST does. An issue that went to a
 * repository which the token cannot read looks like one that never was.
 */
export async function whyGone(api: Api, number: number): Promise<string | null> {
  const { status, data } = await api.get<RestIssue & { message?: string }>(`/issues/${number}`);
  const next = `If its line is still open, \`pkb-sync resolve ${idOf(number)} --accept\` drops the link.`;
  // A repository with its issues turned off answers 410 too.
  if (status === 410 && /deleted/i.test(data?.message ?? '')) return `${idOf(number)} was deleted on GitHub. ${next}`;
  if (status !== 200 || data.pull_request) return null;
  const place = `${data.repository_url.split('/').slice(-2).join('/')}#${data.number}`;
  const isHere = place.toLowerCase() === `${api.repository}#${number}`.toLowerCase();
  return isHere ? null : `${idOf(number)} was transferred to ${printable(place)}, where no tick closes it. ${next}`;
}
