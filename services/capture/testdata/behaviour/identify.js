/* global work, FingerprintJS */
work.push(FingerprintJS.load({ monitoring: false }).then((agent) => agent.get()));
