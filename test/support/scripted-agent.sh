#!/bin/sh
# An agent that knows only the instruction block and its prompt, which is $1. A task's work is the file src/<id>.
# $STAGE/fates/<id> says what goes wrong the first time that the task is tried.
id=$(printf '%s\n' "$1" | sed -n 's/^  "pkbId": "\(.*\)",$/\1/p')
earlier=$(printf '%s\n' "$1" | sed -n '/^  "takenFrom": {/,/^  }/s/^    "branch": "\(.*\)",$/\1/p')
fate=$(cat "$STAGE/fates/$id" 2>/dev/null) && rm "$STAGE/fates/$id"
echo "$id" $(ls src) >>"$STAGE/starts"

tick() { sed "s/\[ \] PKB $id /[x] PKB $id /" todo.md >todo.new && mv todo.new todo.md; }
commit() { git add -A && git commit -qm "$1 $id"; }
start() { echo half >"src/$id.draft" && commit Start && echo more >"src/$id.unsaved"; }
work() { rm -f "src/$id".* && echo works >"src/$id"; }
die() { kill -9 "$PPID" $$; }
land() {
  # Agents take turns, as in a merge queue. A fetch in another worktree can still fail a try, or set
  # origin/main back to what it read before the last push.
  until mkdir "$STAGE/queue" 2>/dev/null; do "$REAL_SLEEP" 0.5; done
  for _ in 1 2 3; do git rebase -q origin/main && git push -q origin HEAD:main && break || git fetch -q; done
  rmdir "$STAGE/queue"
}

# Some harnesses name their sessions. Such an agent has to take the loop's claim as its own.
case $id in *[05])
  export CODEX_THREAD_ID="thread-$$"
  git pkb-sync context | grep -q "$id" && git pkb-sync pull "$id" || exit
esac
[ -z "$earlier" ] || git merge -q --no-edit "$earlier" || exit

case $fate in
  killed | 'killed with its worktree' | restarted) start && die ;;
  'killed after its tick') work && tick && commit Finish && die ;;
  crashes) start && exit 1 ;;
  partial | blocked) start && exec git pkb-sync release --status "$fate" --reason "Gave up on $id" ;;
  lies | 'drops its check')
    [ "$fate" = lies ] || { grep -v "src/$id\`" todo.md >todo.new && mv todo.new todo.md; }
    echo broken >"src/$id" && tick && commit Finish
    git pkb-sync release --summary 'All done'
    land
    exit
    ;;
  'ticks early') tick && commit Finish && ! git pkb-sync release --summary 'All done' || exit ;;
esac
work || exit
tick
git pkb-sync verify || exit
commit Finish
git pkb-sync release --summary "Wrote src/$id" && land
