// What each MCP tool promises: the shape of its result, and what a call does to the world.

import type { ToolAnnotations } from '@modelcontextprotocol/server';
import type { input, ZodObject, ZodRawShape, z as zod } from 'zod';
import { add } from '../commands/add.js';
import { board } from '../commands/board.js';
import { cancel } from '../commands/cancel.js';
import { check } from '../commands/check.js';
import { checkpoint } from '../commands/checkpoint.js';
import type { Command } from '../commands/command.js';
import { agentContext } from '../commands/context.js';
import { doctor } from '../commands/doctor.js';
import { edit } from '../commands/edit.js';
import { importTasks } from '../commands/import.js';
import { link } from '../commands/link.js';
import { list } from '../commands/list.js';
import { log } from '../commands/log.js';
import { absorb, defer, done, supersede } from '../commands/mark.js';
import { note } from '../commands/note.js';
import { pull } from '../commands/pull.js';
import { ready } from '../commands/ready.js';
import { release } from '../commands/release.js';
import { reopen } from '../commands/reopen.js';
import { resolve } from '../commands/resolve.js';
import { search } from '../commands/search.js';
import { show } from '../commands/show.js';
import { status } from '../commands/status.js';
import { sync } from '../commands/sync.js';
import { unbind } from '../commands/unbind.js';
import { why } from '../commands/why.js';

/** The SDK's bundle holds the library, and only `pkb-sync mcp` loads that. */
export type Zod = typeof zod;

export interface ToolPromise {
  annotations: ToolAnnotations;
  outputSchema: ZodObject;
}

function annotationsOf({ access, tool }: Pick<Command, 'access' | 'tool'>): ToolAnnotations {
  const effect = tool?.effect ?? (access === 'reads' ? 'reads' : 'changes');
  return {
    readOnlyHint: effect === 'reads',
    destructiveHint: effect.startsWith('changes'),
    idempotentHint: effect === 'reads' || effect.endsWith('-once'),
  };
}

/** By the tool's name. `openWorldHint` says whether the PKB may be on another machine. */
export function toolPromises(z: Zod, openWorldHint: boolean): Map<string, ToolPromise> {
  // Open, and with no enums, since a later release may add keys and states.
  const object = <Shape extends ZodRawShape>(shape: Shape) => z.looseObject(shape) as unknown as ZodObject<Shape>;
  const many = <Shape extends ZodRawShape>(shape: Shape) => z.array(object(shape));
  const [text, number, flag] = [z.string(), z.number(), z.boolean()];
  const [texts, textOrNull] = [z.array(text), text.nullable()];
  const calls = many({ name: text, arguments: z.record(text, z.unknown()) });
  const nextCalls = calls.optional().describe('The commands that its messages name, as tool calls');

  const inShell = text.optional().describe('A check that only a shell can run');

  /** The SDK makes an error of a result that does not fit, after the work is done. So the compiler checks the fit. */
  const tool = <Result, Shape extends ZodRawShape>(
    command: Pick<Command, 'name' | 'access' | 'tool'> & { run(...args: never[]): Promise<Result> },
    shape: Shape & ([Result] extends [input<ZodObject<Shape>>] ? unknown : never),
  ): [string, ToolPromise] => [
    command.name,
    {
      annotations: { ...annotationsOf(command), openWorldHint },
      outputSchema: object({ ...shape, nextCalls, inShell }),
    },
  ];

  const named = { pkbId: text, title: text };
  const task = { line: number, depth: number, state: text, title: text, pkbId: textOrNull, file: text.optional() };
  const maybeListed = { ...task, line: number.nullable() };
  const brief = { id: text, title: text, status: text };
  const row = { ...brief, priority: number, repo: textOrNull };
  const rows = { rows: many(row), warnings: texts };
  const echoes = many({
    ...named,
    outcome: text,
    status: text.optional(),
    cause: text.optional(),
    detail: text.optional(),
  });
  const progress = object({ done: number, handedOff: number.optional(), total: number });
  const files = many({ file: text, done: number, total: number, kept: flag }).optional();
  const holder = object({
    session: textOrNull,
    by: textOrNull,
    branch: textOrNull,
    worktree: textOrNull,
    since: textOrNull,
  }).nullable();
  const handOff = object({
    status: text,
    at: textOrNull,
    summary: textOrNull,
    reason: textOrNull,
    pr: textOrNull,
    branch: textOrNull,
  }).nullable();
  const background = { goal: textOrNull, handOff, rowNotes: many({ at: text, text }) };
  const counts = { done: number, superseded: number, absorbed: number };
  const stats = object({
    total: object(counts),
    byWeek: many({ ...counts, week: text }),
    byAuthor: many({ ...counts, author: text }),
  });
  const entries = many({ date: text, state: text, title: text, pkbId: textOrNull, author: textOrNull, by: textOrNull });
  const drift = many({
    kind: text,
    level: text,
    pkbId: textOrNull,
    message: text,
    fix: texts.describe('Alternatives, best first, as shell lines'),
    toolFix: many({ calls, git: textOrNull })
      .optional()
      .describe('The same alternatives: make the calls in order, then run the `git` line in a shell if there is one'),
  });
  const commit = { sha: text, date: text, author: text, subject: text };
  const origin = { ...commit, lines: z.array(z.array(number)), merge: object(commit).nullable() };
  const proved = { proof: text, checks: many({ command: text, state: text, detail: text, output: text.optional() }) };
  const tally = many({ kind: text, count: number });
  const verdict = { ok: flag, drift, notes: texts };
  const changes = { changes: texts, warnings: texts.optional() };
  const archiving = {
    archived: many({ state: text, title: text, pkbId: textOrNull, devlog: text }),
    echoes,
    cancelled: many(named).optional(),
    swept: number.optional(),
    warnings: texts,
  };

  return new Map([
    tool(doctor, { ok: flag, checks: many({ name: text, ok: flag, messages: texts }) }),
    tool(status, {
      ...verdict,
      todo: text,
      files,
      pkb: textOrNull,
      tasks: z.record(text, number),
      bindings: many({ pkbId: textOrNull, title: textOrNull, session: text, worktree: textOrNull, progress }),
      quiet: many({ ...named, holder: text, since: textOrNull, isWorktreeGone: flag, isAgents: flag }),
      waiting: echoes,
    }),
    tool(check, verdict),
    tool(checkpoint, archiving),
    tool(sync, {
      ...archiving,
      ok: flag,
      takenIn: many({ ...named, state: text, file: text }),
      retitled: many({ ...named, changed: text }),
    }),
    tool(resolve, changes),
    tool(board, {
      needsYou: many({
        kind: text,
        id: textOrNull,
        title: text,
        why: text,
        steps: many({ does: text, command: text }),
      }),
      ready: many(row),
      inProgress: many({ ...row, holder }),
      blocked: many({ ...row, why: text }),
      waiting: many({ ...row, why: text }),
      inReview: many({ ...row, by: textOrNull, pr: textOrNull, branch: textOrNull, proof: text }),
      done: many({ ...row, proof: text.optional() }),
      epics: many({ ...row, progress: progress.optional() }),
      later: many(row),
      files,
      warnings: texts,
    }),
    tool(ready, rows),
    tool(search, rows),
    tool(show, {
      ...row,
      ...background,
      type: textOrNull,
      description: text,
      parent: object(brief).nullable(),
      children: many(brief),
      waitsFor: many(brief),
      holder,
      pr: textOrNull,
      ...proved,
      commits: many({ ...commit, role: text }),
      line: object({ file: text, line: number, state: text, notes: texts }).nullable(),
      entry: object({ file: text, date: text, state: text, author: textOrNull, notes: texts }).nullable(),
    }),
    tool(why, {
      file: textOrNull,
      tasks: many({
        title: text,
        pkbId: textOrNull,
        state: text,
        date: textOrNull,
        author: textOrNull,
        goal: textOrNull,
        notes: texts,
        summary: textOrNull,
        pr: textOrNull,
        ...proved,
        commits: many({ ...origin, via: text, among: number }),
      }),
      unknown: many({ ...origin, cause: text }),
      uncommitted: z.array(z.array(number)),
      warnings: texts,
    }),
    tool(add, { ...maybeListed, warnings: texts.optional() }),
    tool(importTasks, {
      format: text,
      from: text,
      rows: many({ ...named, from: text, status: text }),
      already: number,
      came: tally,
      asText: tally,
      leftOut: tally,
      badLinks: texts,
      lines: object({ file: text, count: number }).nullable(),
      leftovers: many({ place: text, how: text }),
      warnings: texts,
    }),
    tool(edit, { ...changes, pkbId: textOrNull }),
    tool(note, { ...named, note: text }),
    tool(cancel, { ...changes, pkbId: textOrNull }),
    tool(list, { tasks: many(task), warnings: texts }),
    tool(link, { linked: many(task), epics: many({ ...named, file: text }).optional() }),
    ...[done, defer, supersede, absorb].map((mark) =>
      tool(mark, { task: object(maybeListed), echoes, warnings: texts }),
    ),
    tool(reopen, {
      task: object(maybeListed),
      fromDevlog: flag,
      rowReopened: flag,
      sentBackTo: text.optional(),
    }),
    tool(log, { entries, stats: stats.optional(), warnings: texts.optional() }),
    tool(pull, {
      ...named,
      ...background,
      session: text,
      replaced: textOrNull,
      takenFrom: object({
        holder: text,
        branch: textOrNull,
        commits: texts.nullable(),
        worktree: textOrNull,
        uncommitted: texts,
        lastNote: textOrNull,
      }).nullable(),
      children: many({ ...named, parent: text }),
      nativeTasks: many({
        pkbId: text,
        subject: text,
        description: text,
        activeForm: text,
        status: text,
        blockedBy: texts,
      }),
      nativeSteps: texts.optional(),
      warnings: texts,
    }),
    tool(release, { ...named, status: text, echoes, warnings: texts }),
    tool(unbind, changes),
    tool(agentContext, {
      text,
      command: text,
      bound: object({ ...named, ...background, awaitsRelease: flag, notes: texts }).nullable(),
      active: many({ title: text, pkbId: textOrNull, wait: text.optional() }),
      deferred: many({ title: text, pkbId: textOrNull, wait: text.optional() }),
      drift,
      recent: entries,
      notes: texts,
    }),
  ]);
}
