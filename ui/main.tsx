import { render } from "preact";
import { followLinks } from "./kit/location.ts";
import { App } from "./shell/app.tsx";
import { applyTheme } from "./shell/theme.tsx";

applyTheme();
followLinks();
render(<App />, document.body);
