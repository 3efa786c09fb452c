// Notes each of our Node processes in the file TEST_PROCESSES, and each program that one starts.
const { appendFileSync } = require('node:fs');
const childProcess = require('node:child_process');

const note = (line) => appendFileSync(process.env.TEST_PROCESSES, `${line}\n`);
note(`node ${process.pid} ${process.argv[3]}`);
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  note(`${program} ${args.join(' ')}`);
  return spawn(program, args, options);
};
// With the clock stopped nothing times out, so only the kernel's news can end a wait or spoil a search.
if (process.env.TEST_STOPS_CLOCK) performance.now = () => 0;
