import { render } from "preact";
import { ignoreSecondClicks } from "./kit/action.tsx";
import { followLinks } from "./kit/location.ts";
import { App } from "./shell/app.tsx";
import { applyTheme } from "./shell/menu.tsx";

applyTheme();
followLinks();
ignoreSecondClicks();
render(<App />, document.body);
