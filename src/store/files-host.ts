import type { Disk } from '../base/disk.js';
import type { Commits } from '../git/commits.js';
import type { Objects } from '../git/objects.js';
import type { Repo } from '../git/repo.js';
import type { Checkout } from './checkout.js';

export interface FilesHost {
  repo: Repo;
  disk: Disk;
  objects: Objects;
  commits: Commits;
  checkout: Checkout;
}
