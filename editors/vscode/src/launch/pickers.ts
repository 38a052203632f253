import * as vscode from "vscode";
import type { Server } from "../server/requests";
import { DOMAIN_HINT, domainText, parseDomain } from "../shared/domain";
import type { Choices } from "./choices";
import { mayRun } from "./trust";

export async function chooseExecutor(server: Server, choices: Choices): Promise<void> {
  if (!mayRun()) return;
  const executors = await server.executors();
  const items = [
    { label: "auto", description: "cpu where there is a C compiler, else interp" },
    ...executors.filter((own) => own.available).map(({ name, device }) => ({ label: name, description: device ?? "" })),
    { label: "cannot run here", kind: vscode.QuickPickItemKind.Separator },
    ...executors
      .filter((own) => !own.available)
      .map(({ name, reason }) => ({ label: name, description: reason ?? "" })),
  ];
  const picked = await vscode.window.showQuickPick(items, {
    title: "Executor",
    placeHolder: `Now ${choices.common.executor}`,
  });
  if (!picked) return;
  const missing = executors.find(({ name, available }) => name === picked.label && !available);
  if (missing) throw new Error(`${missing.name} cannot run here: ${missing.reason ?? "it is not available"}.`);
  await choices.update({ executor: picked.label });
}

export async function chooseDomain(choices: Choices): Promise<void> {
  const text = await vscode.window.showInputBox({
    title: "Domain",
    prompt: "The sizes in I, J and K. Leave it empty for a small default.",
    placeHolder: "128, 128, 80",
    value: domainText(choices.common.domain),
    validateInput: (typed) => (parseDomain(typed) === undefined ? DOMAIN_HINT : undefined),
  });
  if (text !== undefined) await choices.update({ domain: parseDomain(text) ?? null });
}
