//! The Help dialog.

use yew::{Html, component, html};

use super::modal::Modal;
use crate::shell::{hooks::KEY_HELP, log_chooser::HowToGetALog};

const VERSION_AND_LICENCE: &str = concat!("offlens ", env!("CARGO_PKG_VERSION"), ", under ", env!("CARGO_PKG_LICENSE"));

#[component]
pub fn HelpDialog() -> Html {
    html! {
        <Modal title="Help">
            <div class="help">
                <section>
                    <h2>{"Keys"}</h2>
                    <dl class="terms">
                        for help in KEY_HELP {
                            <dt><kbd>{help.keys}</kbd></dt>
                            <dd>{help.effect}</dd>
                        }
                    </dl>
                </section>
                <section>
                    <h2>{"Figures"}</h2>
                    <p>
                        {"A measured figure is in the log, or is a sum of figures in the log. A derived figure is calculated \
                          from measured ones. An estimated figure comes from a model, so it has a range."}
                    </p>
                </section>
                <section>
                    <h2>{"Privacy"}</h2>
                    <p>
                        {"offlens reads your logs and source in this tab. The browser does not let this page contact \
                          any other site. The page stores only its own files, so that it works offline."}
                    </p>
                </section>
                <HowToGetALog />
                <p class="muted">{VERSION_AND_LICENCE}</p>
            </div>
        </Modal>
    }
}
