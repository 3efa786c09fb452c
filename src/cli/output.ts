import { fstatSync, readSync } from 'node:fs';
import { createColors } from 'picocolors';
import { printable } from '../base/text.js';
import { type Colors, NO_COLORS } from '../view/colors.js';

export const STDOUT = 1;
export const STDERR = 2;
export type Stream = typeof STDOUT | typeof STDERR;

/** Not `readFileSync`, which takes a long devlog out of a pipe 8 kB at a time. */
export function readStandardInput(): Buffer {
  let [bytes, length] = [Buffer.allocUnsafe(4 << 20), 0];
  for (let read = -1; read !== 0; length += read) {
    if (length === bytes.length) bytes = Buffer.concat([bytes], length * 2);
    read = readSync(0, bytes, length, bytes.length - length, null);
  }
  return bytes.subarray(0, length);
}

export function colorsFor(stream: Stream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isForced = FORCE_COLOR !== undefined && FORCE_COLOR !== '0';
  const isOn = !NO_COLOR && (isForced || (TERM !== 'dumb' && fstatSync(stream).isCharacterDevice()));
  // Loading picocolors opens standard output, which a silent hook need not pay for.
  return isOn ? createColors(true) : NO_COLORS;
}

const CLEAR_LINE = '\r\x1b[K';
let isStepShown = false;
let lastStepAt: number | undefined;

export function write(stream: Stream, text: string | Buffer): Promise<void> {
  if (isStepShown) process.stderr.write(CLEAR_LINE);
  isStepShown = false;
  if (text === '') return Promise.resolve();
  const target = stream === STDOUT ? process.stdout : process.stderr;
  // A reader such as `head` may leave early.
  if (target.listenerCount('error') === 0) target.on('error', () => {});
  return new Promise((resolve) => target.write(text, () => resolve()));
}

export function writeLines(stream: Stream, lines: string[]): Promise<void> {
  return write(stream, lines.map((line) => `${line}\n`).join(''));
}

export function showProgress(message: string): void {
  void writeLines(STDERR, [`pkb-sync: ${printable(message)}…`]);
}

/** A terminal gets one line that is written over. A log gets a line now and then. Quick work shows none. */
export function showStep(message: string): void {
  lastStepAt ??= Date.now();
  const waited = Date.now() - lastStepAt;
  if (waited < 100) return;
  const isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  if (!isTerminal && waited < 2000) return;
  lastStepAt = Date.now();
  if (isTerminal) void write(STDERR, `pkb-sync: ${printable(message)}…`);
  else showProgress(message);
  isStepShown = isTerminal;
}

export function terminalWidth(): number {
  return Number(process.env.COLUMNS) || process.stdout.columns || Infinity;
}
