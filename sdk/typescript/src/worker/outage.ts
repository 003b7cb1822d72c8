import { GuardrailExecutionError, ModelTimeoutError } from "@openai/agents";

/** Whether the model's provider may answer later. Providers share no error class, so it goes by shape. */
export function isModelOutage(error: unknown): boolean {
  if (error instanceof ModelTimeoutError) return true;
  if (error instanceof GuardrailExecutionError) return isModelOutage(error.error);
  if (!(error instanceof Error)) return false;
  const { status, statusCode, isRetryable } = error as Error & Record<string, unknown>;
  const code = status ?? statusCode;
  if (typeof code === "number") return code === 408 || code === 429 || code >= 500;
  return (
    isRetryable === true ||
    error.constructor.name.startsWith("APIConnection") ||
    error.message === "fetch failed"
  );
}
