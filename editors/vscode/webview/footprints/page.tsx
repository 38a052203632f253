import type { FootprintPage } from "../../src/shared/messages";
import type { Access, Field, Kernel } from "../../src/shared/reports";
import { fieldType } from "../format";
import { Heading, Message, Notice } from "../parts";
import { Boundaries } from "./boundaries";
import { commonReach, Legend, Pictures, picturesWidth, type Reach } from "./pictures";

const ACCESS_NAMES: Record<Access, string> = {
  none: "unused",
  read: "read",
  write: "write",
  read_write: "read, write",
};

export function Footprints({ kernel, stale }: FootprintPage) {
  const fields = Object.entries(kernel.fields).filter(([, { access }]) => access !== "none");
  const footprints = fields.flatMap(([, field]) => field.footprint ?? []);
  const reach = commonReach(footprints);
  return (
    <>
      <Heading kernel={kernel}>{footprints.length > 0 && <Legend />}</Heading>
      {stale && <Notice tone="warning">The kernel cannot be read at the moment. This is how it last stood.</Notice>}
      {!kernel.complete && (
        <Notice tone="hint">
          Not all of the kernel was resolved, so these are the widest accesses that can occur.
          <ul>
            {kernel.unresolved.map((what) => (
              <li key={what}>
                <Message text={what} />
              </li>
            ))}
          </ul>
        </Notice>
      )}
      <div class="fields" style={{ "--pictures-width": `${picturesWidth(reach)}px` }}>
        {fields.map(([name, field]) => (
          <FieldCard key={name} name={name} field={field} reach={reach} />
        ))}
      </div>
      {fields.length === 0 && <p class="muted">This kernel uses no array among its parameters.</p>}
      <OtherFacts kernel={kernel} />
    </>
  );
}

function FieldCard({ name, field, reach }: { name: string; field: Field; reach: Reach }) {
  return (
    <section class="card" aria-label={name}>
      <div class="card-title">
        <h2>{name}</h2>
        <AccessBadge access={field.access} />
        <span class="muted type">{fieldType(field)}</span>
      </div>

      {field.footprint && <Pictures footprint={field.footprint} axes={field.axes} reach={reach} />}
      <Boundaries field={field} />
    </section>
  );
}

function AccessBadge({ access }: { access: Access }) {
  return <span class={`badge ${access}`}>{ACCESS_NAMES[access]}</span>;
}

function OtherFacts({ kernel: { fields, parameters, temporaries = [], min_k_size } }: { kernel: Kernel }) {
  const scalars = Object.entries(parameters).filter(([, { access }]) => access !== "none");
  const unused = Object.entries({ ...fields, ...parameters }).filter(([, { access }]) => access === "none");
  const rows = {
    Scalars: scalars.map(([name, { access, dtype }]) => (
      <>
        <code>{name}</code> <span class="muted">{dtype}</span> <AccessBadge access={access} />
      </>
    )),
    Unused: unused.map(([name]) => <code>{name}</code>),
    "Local arrays": temporaries.map((name) => <code>{name}</code>),
    Levels: min_k_size ? [`at least ${min_k_size}`] : [],
  };
  return (
    <dl class="facts">
      {Object.entries(rows)
        .filter(([, items]) => items.length > 0)
        .map(([label, items]) => (
          <>
            <dt>{label}</dt>
            <dd aria-label={label}>
              {items.map((item) => (
                <span class="item">{item}</span>
              ))}
            </dd>
          </>
        ))}
    </dl>
  );
}
