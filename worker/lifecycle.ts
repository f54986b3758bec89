/** How the owner of a long-running process stops it, and hears that it is working. */
export interface Lifecycle {
  stop: AbortSignal;
  onReady: (running: Running) => void;
}

export interface Running {
  address: string;
  pid: number;
}

/**
 * Aborts on the first signal to end. Later ones change nothing: `npx` passes on the Ctrl-C that the terminal also sends.
 * The listeners stay for good, or execa's own would end the process and its children at once.
 */
export function stopOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
