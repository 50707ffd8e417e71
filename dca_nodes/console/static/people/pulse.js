// A worker with a socket of its own. A hidden tab's timers are slowed, and a busy page's are late, but not these.

const RENEW_MS = 1000;
let socket;

onmessage = ({ data: { address, tab } }) => {
  const renew = () => socket.send(JSON.stringify({ do: "renew", tab }));
  function beat() {
    if (socket?.readyState === WebSocket.OPEN) renew();
    else if (socket?.readyState !== WebSocket.CONNECTING) socket = Object.assign(new WebSocket(address), { onopen: renew });
  }
  beat();
  setInterval(beat, RENEW_MS);
};
