// The admin pages alone, for a browser with a keyboard.

import { onSignedOut } from "./admin/shell.js";
import { signIn } from "./admin/sign-in.js";
import { request } from "./api.js";
import { useLanguage } from "./text.js";

await useLanguage((await request("GET", "/api/site")).language);
onSignedOut(() => signIn());
signIn();
