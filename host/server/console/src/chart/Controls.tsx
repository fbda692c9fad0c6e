import { ChartColumn, ChartLine } from "lucide-preact";
import type { Column } from "../api/types";
import { isNumber } from "../ql/types";
import { Choice } from "../ui/Choice";
import type { Plan } from "./plan";

const KINDS = [
  { key: "bar", title: "Bars", icon: ChartColumn },
  { key: "line", title: "Lines", icon: ChartLine },
] as const;

interface SelectProps {
  label: string;
  /** What choosing no column is called. */
  none: string;
  columns: Column[];
  chosen: number | null;
  onChoose: (at: number | null) => void;
}

function ColumnSelect({ label, none, columns, chosen, onChoose }: SelectProps) {
  return (
    <label>
      <span class="muted">{label}</span>
      <select value={chosen ?? ""} onChange={({ currentTarget: { value } }) => onChoose(value ? Number(value) : null)}>
        <option value="">{none}</option>
        {columns.map(({ name }, at) => (
          <option key={at} value={at}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Controls({
  columns,
  plan,
  onChange,
}: {
  columns: Column[];
  plan: Plan;
  onChange: (plan: Plan) => void;
}) {
  const toggled = (at: number) => (plan.y.includes(at) ? plan.y.filter((other) => other !== at) : [...plan.y, at]);
  return (
    <>
      <Choice
        label="Kind of chart"
        options={KINDS}
        chosen={plan.kind}
        onChoose={(kind) => onChange({ ...plan, kind })}
      />
      <ColumnSelect
        label="Along"
        none="row number"
        columns={columns}
        chosen={plan.x}
        onChoose={(x) => onChange({ ...plan, x })}
      />
      <ColumnSelect
        label="Split by"
        none="nothing"
        columns={columns}
        chosen={plan.split}
        onChoose={(split) => onChange({ ...plan, split })}
      />
      <fieldset>
        <legend class="muted">Values</legend>
        {columns.map(
          (column, at) =>
            isNumber(column) && (
              <label key={at} class="check">
                <input
                  type="checkbox"
                  checked={plan.y.includes(at)}
                  onChange={() => onChange({ ...plan, y: toggled(at) })}
                />
                <span class="clipped">{column.name}</span>
              </label>
            ),
        )}
      </fieldset>
    </>
  );
}
