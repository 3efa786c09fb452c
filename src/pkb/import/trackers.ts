import type { Disk } from '../../base/disk.js';
import { backlogMd } from './backlog-md.js';
import { beads } from './beads.js';
import { taskMaster } from './task-master.js';
import type { Tracker } from './tracker.js';

/** In the order in which they try an input. task-master's file, on one line, would pass for beads'. */
export const TRACKERS: Tracker[] = [taskMaster, beads, backlogMd];

export function trackersIn(folder: string, disk: Disk): { name: string; path: string }[] {
  return TRACKERS.flatMap(({ name, locate }) => {
    const path = locate(folder, disk);
    return path === undefined ? [] : [{ name, path }];
  });
}
