import type { Variable } from "../../src/shared/layout";
import type { LayoutPage } from "../../src/shared/messages";
import { bytes, count } from "../format";
import { Message, Notice, SourceLink } from "../parts";
import { Blocks } from "./blocks";

export function Layout({ layout, stale }: LayoutPage) {
  const arrays = Object.entries(layout.variables ?? {}).filter(([, { block_count }]) => block_count > 0);
  return (
    <>
      {layout.variables && (
        <header>
          <h1>{layout.group}</h1>
          <span class="muted">
            {count(layout.procs)} {layout.procs === 1 ? "rank" : "ranks"} · {bytes(layout.bytes_per_step)} in a step
            {layout.kernels.length > 0 && ` · halos of ${layout.kernels.join(", ")}`}
          </span>
        </header>
      )}
      {stale && <Notice tone="warning">The model cannot be read at the moment. This is how it last stood.</Notice>}
      {layout.diagnostics.map((finding) => (
        <Notice tone={finding.severity}>
          <Message text={finding.message} /> <SourceLink place={finding} />
        </Notice>
      ))}
      {arrays.map(([name, variable]) => (
        <ArrayCard key={name} name={name} variable={variable} />
      ))}
      {layout.variables && arrays.length === 0 && <p class="muted">This model has no array.</p>}
    </>
  );
}

function ArrayCard({ name, variable }: { name: string; variable: Variable }) {
  const { adios_type, global_dims, local, block_count, imbalance, halo, halo_bytes, picture, blocks } = variable;
  const facts = {
    Blocks: `${count(block_count)}${local ? ", each a rank's own array" : ""}`,
    Bytes: bytes(variable.bytes),
    "Load imbalance": imbalance?.toFixed(2),
    Halo: halo?.map(([below, above]) => `[${below}, ${above}]`).join(" "),
    Received: halo_bytes === undefined ? undefined : bytes(halo_bytes),
  };
  return (
    <section class="card" aria-label={name}>
      <div class="card-title">
        <h2>{name}</h2>
        <span class="muted type">
          {adios_type.replace("adios_", "")} {global_dims.join(" × ")}
        </span>
      </div>
      {picture && <Blocks picture={picture} blocks={blocks} />}
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([label, value]) => (
            <>
              <dt>{label}</dt>
              <dd aria-label={label}>{value}</dd>
            </>
          ))}
      </dl>
    </section>
  );
}
