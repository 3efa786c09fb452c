// Makes writes fail in a real process, since permissions do not stop root and a test cannot fill a disk.
//   { code, under }           every write below the folder fails with this code
//   { code, at, counter }     write number `at` fails; the file `counter` counts across processes
// The code KILL ends the process just before the write.
const fs = require('node:fs');
const childProcess = require('node:child_process');

const { code, under, at, counter } = JSON.parse(process.env.TEST_FAULT);
const { openSync, writeSync, closeSync, statSync, existsSync } = fs;

function meet(path) {
  if (under && !String(path).startsWith(under)) return;
  if (counter) {
    const file = openSync(counter, 'a');
    writeSync(file, '.');
    closeSync(file);
    if (statSync(counter).size !== at) return;
  }
  if (code === 'KILL') process.kill(process.pid, 'SIGKILL');
  throw Object.assign(new Error(code), { code });
}

function before(object, name, pathOf) {
  const original = object[name];
  object[name] = (...args) => {
    const path = pathOf(...args);
    if (path && !String(path).includes('/cache')) meet(path);
    return original(...args);
  };
}

before(fs, 'renameSync', (_, to) => to);
before(fs, 'unlinkSync', (path) => existsSync(path) && path);
if (code === 'KILL') before(childProcess, 'spawn', (_, args) => args.includes('update-index') && 'the index');
