import type { Disposable } from "vscode";

/** Runs an action once its triggers have paused. */
export class Debounce implements Disposable {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly delayMs: number,
    private readonly action: () => void,
  ) {}

  readonly trigger = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.action, this.delayMs);
  };

  dispose(): void {
    clearTimeout(this.timer);
  }
}
