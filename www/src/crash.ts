/** After a trap or a stack overflow, an instance's memory is not to be trusted. */
export const isCrash = (error: unknown) => error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
