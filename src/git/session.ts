import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { gitFailure } from './run.js';

/** Where the answer ends that starts at `start`. While part of it is still to come, that lies past the bytes. */
export type Framing = (bytes: Buffer, start: number) => number;

interface Batch {
  count: number;
  answers: Buffer[];
  resolve(answers: Buffer[]): void;
  reject(error: Error): void;
}

/**
 * A git that stays to answer one question after another, since starting one costs more than most answers.
 * simple-git cannot do that: it closes git's input at once.
 */
export class Session {
  private child: ChildProcessWithoutNullStreams | undefined;
  private isClosed = false;
  private readonly waiting: Batch[] = [];

  constructor(
    private readonly cwd: string,
    private readonly args: string[],
    private readonly endOf: Framing,
  ) {}

  /** Each question ends in its separator. */
  async ask(questions: string[]): Promise<Buffer[]> {
    if (questions.length === 0) return [];
    // With GIT_FLUSH=0 git would keep its answers until its input ends.
    const options = { cwd: this.cwd, windowsHide: true };
    this.child ??= this.watch(spawn('git', this.args, { ...options, env: { ...process.env, GIT_FLUSH: '1' } }));
    this.child.stdin.write(questions.join(''));
    // Work that ran beside a failure may still ask, and must leave no git behind.
    if (this.isClosed) this.close();
    return new Promise((resolve, reject) =>
      this.waiting.push({ count: questions.length, answers: [], resolve, reject }),
    );
  }

  /** Git leaves once it has answered, as it does if we die. */
  close(): void {
    this.isClosed = true;
    this.child?.stdin.end();
  }

  private watch(child: ChildProcessWithoutNullStreams): ChildProcessWithoutNullStreams {
    let [chunks, size, needed, stderr] = [[] as Buffer[], 0, 0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size < needed) return;
      const bytes = Buffer.concat(chunks);
      let [start, end] = [0, this.endOf(bytes, 0)];
      for (; end <= bytes.length; [start, end] = [end, this.endOf(bytes, end)]) this.take(bytes.subarray(start, end));
      [chunks, size, needed] = [[bytes.subarray(start)], bytes.length - start, end - start];
    });
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
    });
    const fail = (error?: unknown): void => {
      if (this.child !== child) return;
      this.child = undefined;
      const failure = gitFailure(this.args, error instanceof Error ? error.message : stderr);
      for (const batch of this.waiting.splice(0)) batch.reject(failure);
    };
    child.stdin.on('error', () => {});
    return child.on('error', fail).on('close', fail);
  }

  private take(answer: Buffer): void {
    const [batch] = this.waiting;
    if (batch && batch.answers.push(answer) === batch.count) this.waiting.shift()?.resolve(batch.answers);
  }
}
