import "/r/worklet-import.js";
