// Node's fetch ignores HTTPS_PROXY, and gives up on a tool call after five minutes.
import { EnvHttpProxyAgent, install, setGlobalDispatcher } from "undici";

setGlobalDispatcher(new EnvHttpProxyAgent({ headersTimeout: 0 }));
install();
