import {
  CloseAction,
  type ErrorHandler,
  LanguageClient,
  type LanguageClientOptions,
  State,
} from "vscode-languageclient/node";

/**
 * Leaves a failed first start to its caller. The library would start the program five times with a message for each,
 * and VS Code drops those of a burst after the third, such as the one with the remedy.
 */
export class Client extends LanguageClient {
  private hasRun = false;

  constructor(program: string, options: LanguageClientOptions) {
    super(
      "haloscope",
      { command: program, args: ["server"] },
      { ...options, initializationFailedHandler: () => false },
    );
    this.onDidChangeState(({ newState }) => (this.hasRun ||= newState === State.Running));
  }

  override createDefaultErrorHandler(maxRestartCount?: number): ErrorHandler {
    const usual = super.createDefaultErrorHandler(maxRestartCount);
    return {
      error: (...failure) => usual.error(...failure),
      closed: () => (this.hasRun ? usual.closed() : { action: CloseAction.DoNotRestart }),
    };
  }

  override error(message: string, data?: unknown, isShown: boolean | "force" = true): void {
    super.error(message, data, this.hasRun && isShown);
  }
}
