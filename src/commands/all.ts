import { add } from './add.js';
import { board } from './board.js';
import { cancel } from './cancel.js';
import { check } from './check.js';
import { checkpoint } from './checkpoint.js';
import type { Command } from './command.js';
import { agentContext } from './context.js';
import { doctor } from './doctor.js';
import { edit } from './edit.js';
import { importTasks } from './import.js';
import { init } from './init.js';
import { install } from './install.js';
import { instructions } from './instructions.js';
import { link } from './link.js';
import { list } from './list.js';
import { log } from './log.js';
import { absorb, defer, done, supersede } from './mark.js';
import { migrate } from './migrate.js';
import { note } from './note.js';
import { pull } from './pull.js';
import { ready } from './ready.js';
import { release } from './release.js';
import { reopen } from './reopen.js';
import { resolve } from './resolve.js';
import { search } from './search.js';
import { show } from './show.js';
import { status } from './status.js';
import { sync } from './sync.js';
import { unbind } from './unbind.js';
import { uninstall } from './uninstall.js';
import { verify } from './verify.js';
import { why } from './why.js';

/** Every command, under its heading in the help. */
export const COMMANDS = {
  'Every day': [add, board, pull, verify, release, status, show, log],
  'Set-up': [init, install, uninstall, doctor, importTasks, migrate],
  'Finding tasks': [ready, search, list, why],
  'Changing tasks': [edit, note, link, done, defer, cancel, supersede, absorb, reopen, unbind],
  'Clearing problems': [sync, resolve, check, checkpoint],
  Agents: [agentContext, instructions],
} satisfies Record<string, Command[]>;

export type Heading = keyof typeof COMMANDS;
