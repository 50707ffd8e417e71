// A worker, since a browser slows the timers of a hidden tab to one a minute, but not a worker's.

setInterval(() => postMessage(null), 1000);
