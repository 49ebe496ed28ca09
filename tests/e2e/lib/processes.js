// Starting programs, and looking at processes through /proc.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

import { until } from './until.js';

/** A program that a test started. `stdout` and `stderr` hold all that it has printed. */
export class Child {
  stdout = '';
  stderr = '';
  /** {status, signal}, once it has ended and its output is complete. */
  ending = null;

  /** Takes the options of `spawn`, and `input`. Without that, stdin stays open. */
  constructor(program, args = [], { input, ...options } = {}) {
    this.title = [program, ...args].join(' ');
    this.process = spawn(program, args, options);
    this.pid = this.process.pid;
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.process.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.process.on('error', (error) => (this.stderr += `${error.message}\n`));
    this.process.on('close', (status, signal) => (this.ending = { status, signal }));
    // A program may end without reading its input.
    this.process.stdin.on('error', () => {});
    if (input !== undefined) this.process.stdin.end(input);
  }

  get output() {
    return this.stdout + this.stderr;
  }

  write(text) {
    this.process.stdin.write(text);
  }

  /** Waits for output that matches, and returns the match. Fails if the program ends first. */
  async printed(pattern, timeoutMs) {
    const match = () => pattern.exec(this.output);
    await until(() => match() ?? this.ending, `${pattern} from ${this.title}`, timeoutMs);
    if (!match()) throw new Error(`${this.title} never printed ${pattern}:\n${this.output}`);
    return match();
  }

  /** Waits for its end, and returns {status, signal, stdout, stderr}. */
  async ended(timeoutMs) {
    try {
      await until(() => this.ending, `the end of ${this.title}`, timeoutMs);
    } finally {
      this.process.kill('SIGKILL');
    }
    return { ...this.ending, stdout: this.stdout, stderr: this.stderr };
  }

  stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    return this.ended();
  }
}

/** Runs a program to its end, and returns {status, signal, stdout, stderr}. */
export function run(program, args, { timeoutMs, ...options } = {}) {
  return new Child(program, args, { input: '', ...options }).ended(timeoutMs);
}

/** "" if the process has gone, or is not ours to look at. */
function readProc(pid, name, read = readFileSync) {
  try {
    return read(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function statusOf(pid) {
  const match = /^\d+ \((.*)\) (\S) (\d+)/s.exec(readProc(pid, 'stat'));
  return match && { pid, name: match[1], state: match[2], parent: Number(match[3]) };
}

function livingProcesses() {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  return pids.map(statusOf).filter((status) => status && status.state !== 'Z');
}

/** A zombie is not alive. */
export function isAlive(pid) {
  return (statusOf(pid)?.state ?? 'Z') !== 'Z';
}

export function parentOf(pid) {
  return statusOf(pid)?.parent;
}

function withDescendants(isAncestor) {
  const all = livingProcesses();
  const found = new Set(all.filter(isAncestor));
  for (const { pid } of found) all.filter((one) => one.parent === pid).forEach(found.add, found);
  return [...found];
}

/** The pids of its living children, their children, and so on. */
export function descendantsOf(pid) {
  return withDescendants(({ parent }) => parent === pid).map((status) => status.pid);
}

/**
 * What runs out of a test's own folder, as {pid, name, parent}: all that names the folder in its
 * environment or holds it as a keeper does, and their descendants. This finds keepers and games
 * also after the process that started them has gone.
 */
export function processesUnder(folder) {
  const traces = (pid) => readProc(pid, 'environ') + readProc(pid, 'fd/3', readlinkSync);
  return withDescendants(({ pid }) => pid !== process.pid && traces(pid).includes(`${folder}/`));
}

/** Does nothing if the process has just gone. */
export function killProcess(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
