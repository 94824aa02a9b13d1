// What scripts/assemble.mjs fills in as it bundles.

declare const EXAMPLES_URL: string;
declare const TEMPLATE_URL: string;
declare const WORKER_SOURCE: string;
declare const ELEMENT_STYLE: string;
declare const LANDING: { pitch: string; examples: string };
declare const EXAMPLE_VIEWS: Record<string, string | undefined>;

declare const FILES: string[];
declare const VERSION: string;
declare const PAGE_SCRIPT: string;
