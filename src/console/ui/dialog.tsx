import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { type Place, place } from "../core/router.ts";
import { Button, classes } from "./button.tsx";
import { Form } from "./fields.tsx";

export interface DialogProps {
  title: string;
  size?: "small" | "large" | "full";
  /** Leaves out the heading and the padding. */
  bare?: boolean;
  onClose(): void;
  children?: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, size, bare, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    element?.querySelector<HTMLElement>("[autofocus]")?.focus();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      class={classes("dialog", size, bare && "bare")}
      aria-label={title}
      onCancel={(event) => {
        // A file input inside sends its own cancel, which bubbles.
        if (event.target !== dialog.current) return;
        event.preventDefault();
        onClose();
      }}
      // A stray click must not throw away what was typed into a form.
      onPointerDown={({ target }) => target === dialog.current && !dialog.current?.querySelector("form") && onClose()}
    >
      {!bare && (
        <header>
          <h2>{title}</h2>
          <Button kind="ghost" icon={X} label={t("Close")} onClick={onClose} />
        </header>
      )}
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  submit: string;
  danger?: boolean;
  /** The dialog closes when this succeeds. */
  onSubmit(): unknown;
}

export function FormDialog({ submit, danger, onSubmit, children, ...dialog }: FormDialogProps): VNode {
  return (
    <Dialog {...dialog}>
      <Form
        onSubmit={async () => {
          await onSubmit();
          dialog.onClose();
        }}
        actions={(isBusy) => (
          <>
            <Button onClick={dialog.onClose}>{t("Cancel")}</Button>
            <Button type="submit" kind={danger ? "danger" : "primary"} busy={isBusy}>
              {submit}
            </Button>
          </>
        )}
      >
        {children}
      </Form>
    </Dialog>
  );
}

const opened = signal<{ key: number; node: VNode; at: Place }[]>([]);
let count = 0;

/** Opens a dialog from anywhere, such as a menu that is about to close. */
export function openDialog(render: (close: () => void) => VNode): void {
  const key = ++count;
  const close = (): void => {
    opened.value = opened.value.filter((each) => each.key !== key);
  };
  opened.value = [...opened.value, { key, node: render(close), at: place.peek() }];
}

/** Asks before something that cannot be undone, and does it. */
export function confirmThen(question: { title: string; text: string; submit: string }, work: () => unknown): void {
  openDialog((close) => (
    <FormDialog size="small" danger title={question.title} submit={question.submit} onSubmit={work} onClose={close}>
      <p>{question.text}</p>
    </FormDialog>
  ));
}

export function Dialogs(): VNode {
  // A link inside a dialog leads to another page.
  useLayoutEffect(() => {
    opened.value = opened.value.filter(({ at }) => at === place.value);
  }, [place.value]);
  return (
    <>
      {opened.value.map(({ key, node }) => (
        <Fragment key={key}>{node}</Fragment>
      ))}
    </>
  );
}
