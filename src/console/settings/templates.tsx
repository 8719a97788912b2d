import { Copy, Plus, Trash } from "lucide-preact";
import type { VNode } from "preact";
import type { TemplateView } from "../../bus/templates.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { openNewThread } from "../people/open.tsx";
import { openNewTemplate, useTemplates } from "../people/template-dialog.tsx";
import { Handle } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { Menu } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { Badge, Loaded } from "../ui/states.tsx";

function Template({ template }: { template: TemplateView }): VNode {
  const { id, name, description, seats, is_builtin } = template;
  const question = {
    title: t("Remove {name}", { name }),
    text: t("Threads that were started from it stay as they are."),
    submit: t("Remove"),
  };
  const items = [
    { label: t("Duplicate"), icon: Copy, run: () => openNewTemplate(template) },
    !is_builtin && {
      label: t("Remove"),
      icon: Trash,
      danger: true,
      run: () => confirmThen(question, () => api.delete(path`/api/templates/${id}`)),
    },
  ];
  return (
    <li>
      <div class="grow">
        <div class="row wrap">
          <strong>{name}</strong>
          {is_builtin && <Badge>{t("Built in")}</Badge>}
          {seats.map(({ handle, adapter }, at) => (
            <Handle key={at} name={handle ?? adapter} at />
          ))}
        </div>
        <p class="hint">{description}</p>
      </div>
      <Button small onClick={() => openNewThread({ template: id })}>
        {t("Use")}
      </Button>
      <Menu small label={t("Actions for {name}", { name })} items={items} />
    </li>
  );
}

export function Templates(): VNode {
  const add = (
    <Button icon={Plus} onClick={() => openNewTemplate()}>
      {t("New template")}
    </Button>
  );
  return (
    <Section
      title={t("Templates")}
      text={t("A template starts a thread with its instructions and its team.")}
      actions={add}
    >
      <Loaded of={useTemplates()}>
        {(templates) => (
          <ul class="list">
            {templates.map((template) => (
              <Template key={template.id} template={template} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
