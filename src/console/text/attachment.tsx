import { ImageOff, Paperclip } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Attachment } from "../../store/schema/bus.ts";
import { download, request } from "../core/api.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";

export const isStored = (url: string): boolean => /^\/static\/uploads\/\w+\.\w+$/.test(url);

/** It is fetched, since from another machine the bus wants a bearer that an `img` cannot send. */
export function StoredImage({ url, name }: { url: string; name: string }): VNode {
  const [source, setSource] = useState<string | null>();
  useEffect(() => {
    const loading = request(url)
      .then(async (response) => URL.createObjectURL(await response.blob()))
      .catch(() => null);
    void loading.then(setSource);
    return () => void loading.then((made) => made && URL.revokeObjectURL(made));
  }, [url]);
  if (!source) return <span class="picture missing">{source === null && <ImageOff aria-label={name} />}</span>;
  const enlarge = (): void =>
    openDialog((close) => (
      <Dialog title={name} size="full" onClose={close}>
        <img class="enlarged" src={source} alt={name} />
      </Dialog>
    ));
  return (
    <button type="button" class="picture" onClick={enlarge}>
      <img src={source} alt={name} />
    </button>
  );
}

export function Attached({ attachment: { type, name, url } }: { attachment: Attachment }): VNode {
  if (!isStored(url)) return <span class="muted">{`${name} (${url})`}</span>;
  if (type === "image") return <StoredImage url={url} name={name} />;
  return (
    <Button icon={Paperclip} onClick={() => download(url, name)}>
      <span class="clip">{name}</span>
    </Button>
  );
}
