import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

/** For each shell, a script that prints what it would offer for the words. */
const ASK = {
  bash: (words) =>
    `eval "$(pkb-sync completion bash)"; COMP_WORDS=(pkb-sync ${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _pkb_sync; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: (words) =>
    `compdef() { :; }; compadd() { shift; print -l -- \${(M)@:#$words[-1]*}; }; eval "$(pkb-sync completion zsh)"; words=(pkb-sync ${words}); CURRENT=$#words; _pkb_sync`,
  fish: (words) => `pkb-sync completion fish | source; complete -C 'pkb-sync ${words}' | cut -f1`,
};

describe.each(Object.entries(ASK))('%s', (shell, ask) => {
  test.skipIf(spawnSync(shell, ['-c', 'true']).error)('completes commands, flags, values and safe task ids', () => {
    const { repo } = threeTasks();
    repo.append('todo.md', '- [ ] Odd <!-- pkb: t-$(>owned) -->\n');
    const offers = (words) =>
      repo
        .run(shell, ['-c', ask(words)])
        .stdout.trim()
        .split('\n');
    expect(offers('super')).toEqual(['supersede']);
    expect(offers('release --summ')).toEqual(['--summary']);
    expect(offers('release --status merge')).toEqual(['merge_ready']);
    expect([offers('done t-'), repo.has('owned')]).toEqual([['t-1', 't-2', 't-3'], false]);
  });
});
