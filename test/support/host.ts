export const WAYS = ['merge', 'squash', 'rebase'];

/** A host's side of a pull request, in a clone that has no hooks and no merge driver. */
export class Host {
  repo;

  constructor(box) {
    this.repo = box.clone('host', '--template=');
  }

  /** Takes a ref of the remote into main and deletes it. After a conflict the remote is as it was. */
  accept(ref, way) {
    const combine = {
      merge: 'git merge -q --no-ff --no-edit pr',
      squash: 'git merge -q --squash pr && git commit -q --allow-empty -m "$(git log -1 --format=%s pr) (squashed)"',
      rebase: 'git rebase -q --force-rebase main pr',
    }[way];
    const result = this.repo.trySh(
      `git checkout -qf --detach && git fetch -q origin +main:main +${ref}:pr && git checkout -q main && ${combine} && git push -q origin HEAD:main :${ref}`,
    );
    if (result.code !== 0) this.repo.trySh('git rebase --abort; git reset -q --hard');
    return result;
  }

  reject(ref) {
    this.repo.git('push', '-q', 'origin', `:${ref}`);
  }
}
