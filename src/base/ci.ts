export function isCi({ CI = '', GITHUB_ACTIONS }: NodeJS.ProcessEnv): boolean {
  return GITHUB_ACTIONS === 'true' || !['', '0', 'false'].includes(CI);
}
