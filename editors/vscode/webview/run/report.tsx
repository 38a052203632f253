import { domainText } from "../../src/shared/domain";
import type { Comparison, Output, RunReport } from "../../src/shared/reports";
import { count, duration, number } from "../format";
import { Notice, SourceLink } from "../parts";
import { Findings } from "./findings";
import { HeatMap } from "./heat-map";

export function Report({ report }: { report: RunReport }) {
  const { comparisons, gb_per_s, bandwidth_share } = report;
  const share = bandwidth_share === null ? "" : `${(100 * bandwidth_share).toFixed(0)}% of a plain copy, `;
  return (
    <>
      <div class="tiles">
        <Tile label="Executor" value={report.executor} detail={report.device} />
        <Tile label="Median time" value={duration(report.median_ms)} detail={`fastest ${duration(report.min_ms)}`} />
        <Tile
          label="Bandwidth"
          value={gb_per_s === null ? "–" : `${number(gb_per_s, 3)} GB/s`}
          detail={`${share}on ${domainText(report.domain) || "one point"}`}
        />
        {report.executor !== "interp" && (
          <Tile
            label="Build"
            value={duration(report.build_ms)}
            detail={report.cached ? "from the cache" : "compiled"}
          />
        )}
      </div>
      {comparisons.map((comparison) => (
        <Verdict key={comparison.field} comparison={comparison} />
      ))}
      <Findings findings={report.diagnostics} />
      <div class="outputs">
        {Object.entries(report.outputs).map(([name, output]) => (
          <OutputCard key={name} name={name} output={output} />
        ))}
      </div>
      <Derived report={report} />
    </>
  );
}

function Tile({ label, value, detail }: { label: string; value: string; detail: string }) {
  return (
    <section class="tile" aria-label={label}>
      <div class="muted">{label}</div>
      <div class="value">{value}</div>
      <div class="muted">{detail}</div>
    </section>
  );
}

function Verdict({ comparison }: { comparison: Comparison }) {
  const { field, against, values, mismatches, max_abs_error, first_mismatch } = comparison;
  const verdict =
    mismatches === 0
      ? `matches ${against} in all ${count(values)} values`
      : `differs from ${against} in ${count(mismatches)} of ${count(values)} values`;
  return (
    <Notice tone={mismatches === 0 ? "good" : "error"}>
      <code>{field}</code> {verdict}
      {first_mismatch && `, first at [${first_mismatch.index.join(", ")}]`}.{" "}
      <span class="muted">Largest error: {number(max_abs_error, 2)}</span>
    </Notice>
  );
}

function OutputCard({ name, output }: { name: string; output: Output }) {
  return (
    <section class="card output" aria-label={name}>
      {output.slice && <HeatMap name={name} slice={output.slice} />}
      <div>
        <h2>{name}</h2>
        <div class="muted">whole array</div>
        <dl class="facts">
          <dt>max</dt>
          <dd>{number(output.max)}</dd>
          <dt>mean</dt>
          <dd>{number(output.mean)}</dd>
          <dt>min</dt>
          <dd>{number(output.min)}</dd>
          <dt>NaN</dt>
          <dd class={output.nan > 0 ? "bad" : ""}>{count(output.nan)}</dd>
        </dl>
      </div>
    </section>
  );
}

/** What the server chose where the user did not. */
function Derived({ report: { generated, seed, built_at } }: { report: RunReport }) {
  const scalars = Object.entries(generated.scalars).map(([name, value]) => `${name} = ${number(value)}`);
  const drawn = [...generated.fields, ...scalars];
  return (
    <>
      {drawn.length > 0 && (
        <p class="muted">
          Drawn at random with seed {seed}: {drawn.join(", ")}
        </p>
      )}
      {built_at && (
        <p class="muted">
          The externals are those of <SourceLink place={built_at} />, one of several builds.
        </p>
      )}
    </>
  );
}
