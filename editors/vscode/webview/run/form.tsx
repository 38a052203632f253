import { useState } from "preact/hooks";
import { DOMAIN_HINT, domainText, parseDomain } from "../../src/shared/domain";
import type { Launch } from "../../src/shared/messages";
import type { Executor, Kernel } from "../../src/shared/reports";
import { send } from "../host";
import { Notice } from "../parts";

interface FormProps {
  kernel: Kernel;
  executors: Executor[];
  launch: Launch;
  isRunning: boolean;
}

export function LaunchForm({ kernel, executors, launch, isRunning }: FormProps) {
  const [executor, setExecutor] = useState(launch.executor);
  const [typedDomain, setTypedDomain] = useState(domainText(launch.domain));
  const [args, setArgs] = useState(launch.args);
  const [verify, setVerify] = useState(launch.verify);
  const [showsHint, setShowsHint] = useState(false);
  const domain = parseDomain(typedDomain);

  const submit = (event: Event) => {
    event.preventDefault();
    setShowsHint(domain === undefined);
    if (domain === undefined) return;
    const given = Object.entries(args)
      .map(([name, value]) => [name, value.trim()] as const)
      .filter(([, value]) => value !== "");
    send({ kind: "run", launch: { executor, domain, verify, args: Object.fromEntries(given) } });
  };

  return (
    <>
      <form onSubmit={submit}>
        <label>
          Executor
          <select value={executor} onChange={(event) => setExecutor(event.currentTarget.value)}>
            <option value="auto">auto</option>
            {executors.map(({ name, available, device, reason }) => (
              <option key={name} value={name} disabled={!available} title={device ?? reason ?? ""}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Domain
          <input
            type="text"
            class="domain"
            value={typedDomain}
            placeholder="I, J, K"
            aria-invalid={showsHint && domain === undefined}
            onInput={(event) => setTypedDomain(event.currentTarget.value)}
          />
        </label>
        {askedFor(kernel).map(({ name, hint }) => (
          <label key={name}>
            {name}
            <input
              type="text"
              value={args[name] ?? ""}
              placeholder={hint}
              onInput={(event) => setArgs({ ...args, [name]: event.currentTarget.value })}
            />
          </label>
        ))}
        <label class="check" title="Also run interp, and compare the results">
          <input type="checkbox" checked={verify} onChange={(event) => setVerify(event.currentTarget.checked)} />
          Verify
        </label>
        <button type="submit">Run</button>
        {isRunning && (
          <button type="button" class="secondary" onClick={() => send({ kind: "cancel" })}>
            Cancel
          </button>
        )}
      </form>
      {showsHint && domain === undefined && <Notice tone="error">{DOMAIN_HINT}</Notice>}
    </>
  );
}

/** The scalars that are used, and the integer fields that are read: the server cannot make those up. */
function askedFor({ parameters, fields }: Kernel): { name: string; hint: string }[] {
  const scalars = Object.entries(parameters).filter(([, { access }]) => access !== "none");
  const indices = Object.entries(fields).filter(
    ([, { access, dtype }]) => access.startsWith("read") && dtype?.includes("int"),
  );
  return [
    ...scalars.map(([name, { dtype }]) => ({ name, hint: dtype ?? "" })),
    ...indices.map(([name]) => ({ name, hint: "file.npy" })),
  ];
}
