import type { SettingsDraft, SupportedSettings } from "./settings";

interface Props {
  support: SupportedSettings;
  draft: SettingsDraft;
  onChange(change: SettingsDraft): void;
}

export function SettingsFields({ support, draft, onChange }: Props) {
  if (!Object.values(support).includes(true)) return null;
  const field = (name: keyof SettingsDraft, fallback = "") => ({
    className: "input",
    value: draft[name] ?? fallback,
    onChange: ({ target }: { target: { value: string } }) => onChange({ [name]: target.value }),
  });
  return (
    <div className="field-pair settings-fields">
      {support.model && (
        <label>
          Model
          <input spellCheck={false} maxLength={200} placeholder="The agent's own" {...field("model")} />
        </label>
      )}
      {support.approvals && (
        <label>
          Approvals
          <select {...field("approvals", "ask")}>
            <option value="ask">Ask me</option>
            <option value="auto">Approve everything</option>
          </select>
        </label>
      )}
      {support.budget && (
        <label>
          Budget in USD
          <input type="number" min={0.0001} step="any" placeholder="None" {...field("budget")} />
        </label>
      )}
    </div>
  );
}
