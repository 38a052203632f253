// How far a field is reached outside the domain, and the accesses that cause it.

import { Fragment } from "preact";
import type { Field, Step } from "../../src/shared/reports";
import { number, signed } from "../format";
import { SourceLink } from "../parts";

const AXES = ["I", "J", "K"];
const SIDES = ["below", "above"];

export function Boundaries({ field }: { field: Field }) {
  const { shape, axes } = field;
  const names = shape ? (axes ?? shape) : AXES;
  const dimensions = field.boundary
    .map((pair, index) => ({ pair, index, name: names[index] ?? "", why: field.why[index] ?? [] }))
    .filter(({ name }) => axes?.includes(name) ?? true);
  const chains = dimensions.flatMap(({ name, why }) =>
    why
      .map((steps, side) => ({ label: `${name} ${SIDES[side] ?? ""}`, steps }))
      .filter(({ steps }) => steps.length > 0),
  );
  return (
    <>
      {dimensions.length > 0 && (
        <table class="boundaries">
          <tbody>
            <tr>
              <th scope="col">Halo</th>
              {dimensions.map(({ name, index }) => (
                <th key={index} scope="col">
                  {name}
                </th>
              ))}
            </tr>
            {SIDES.map((label, side) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                {dimensions.map(({ pair, index }) => (
                  <Points key={index} points={pair?.[side]} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {chains.length > 0 && (
        <details>
          <summary>Why</summary>
          <dl class="facts">
            {chains.map(({ label, steps }, index) => (
              <Fragment key={index}>
                <dt>{label}</dt>
                <dd>
                  <Chain steps={steps} />
                </dd>
              </Fragment>
            ))}
          </dl>
        </details>
      )}
    </>
  );
}

function Points({ points }: { points: number | undefined }) {
  if (points === undefined) return <td title="Not an index plus a constant">?</td>;
  return <td class={points === 0 ? "muted" : "strong"}>{number(points, 10)}</td>;
}

function Chain({ steps }: { steps: Step[] }) {
  return (
    <>
      {steps.map((step, index) => (
        <Fragment key={index}>
          {index > 0 && " → "}
          <SourceLink place={step}>{step.offset === 0 ? step.name : `${step.name} ${signed(step.offset)}`}</SourceLink>
        </Fragment>
      ))}
    </>
  );
}
