//! The list of screens, and the types that take a message or an answer to its owner.

use super::action::Action;
use super::app;
use super::context::{Context, Offer, Request, ScreenId};
use super::screens::{self, Screen};

/// A message on its way to whoever deals with it.
pub enum Routed {
    Screen(ScreenMessage),
    Shell(app::Message),
    Request(Request),
    Nothing,
}

/// What the text in the editor is for.
#[derive(Clone)]
pub enum Prompt {
    Screen(ScreenPrompt),
    Shell(app::Prompt),
    /// The text filters the screen's list while it is typed.
    Filter,
}

impl From<app::Message> for Routed {
    fn from(message: app::Message) -> Self {
        Self::Shell(message)
    }
}

impl From<Request> for Routed {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl<M: Into<Self>> From<Option<M>> for Routed {
    fn from(message: Option<M>) -> Self {
        message.map_or(Self::Nothing, Into::into)
    }
}

impl From<()> for Routed {
    fn from((): ()) -> Self {
        Self::Nothing
    }
}

impl From<app::Prompt> for Prompt {
    fn from(prompt: app::Prompt) -> Self {
        Self::Shell(prompt)
    }
}

/// Each line gives a screen's id, its folder, its type, and the action that shows it.
macro_rules! screens {
    ($($id:ident: $folder:ident::$screen:ident, $show:ident;)+) => {
        pub const TABS: &[Tab] =
            &[$(Tab { id: ScreenId::$id, name: stringify!($id), action: Action::$show },)+];

        #[derive(Default)]
        pub struct Screens {
            $(pub $folder: screens::$folder::$screen,)+
        }

        pub enum ScreenMessage {
            $($id(screens::$folder::Message),)+
        }

        #[derive(Clone)]
        pub enum ScreenPrompt {
            $($id(screens::$folder::Prompt),)+
        }

        $(
            impl From<screens::$folder::Message> for Routed {
                fn from(message: screens::$folder::Message) -> Self {
                    Self::Screen(ScreenMessage::$id(message))
                }
            }

            impl From<screens::$folder::Prompt> for Prompt {
                fn from(prompt: screens::$folder::Prompt) -> Self {
                    Self::Screen(ScreenPrompt::$id(prompt))
                }
            }
        )+

        impl Screens {
            pub fn get(&self, id: ScreenId) -> &dyn Screen {
                match id { $(ScreenId::$id => &self.$folder,)+ }
            }

            pub fn get_mut(&mut self, id: ScreenId) -> &mut dyn Screen {
                match id { $(ScreenId::$id => &mut self.$folder,)+ }
            }

            pub fn receive(&mut self, cx: &mut Context, message: ScreenMessage) {
                match message {
                    $(ScreenMessage::$id(message) => self.$folder.receive(cx, message),)+
                }
            }

            pub fn offers(&self, cx: &mut Context, prompt: &ScreenPrompt, typed: &str) -> Vec<Offer> {
                match prompt {
                    $(ScreenPrompt::$id(prompt) => self.$folder.offers(cx, prompt, typed),)+
                }
            }

            pub fn answer(&mut self, cx: &mut Context, prompt: ScreenPrompt, text: String) -> bool {
                match prompt {
                    $(ScreenPrompt::$id(prompt) => self.$folder.answer(cx, prompt, text),)+
                }
            }
        }
    };
}

pub struct Tab {
    pub id: ScreenId,
    pub name: &'static str,
    pub action: Action,
}

// The tabs stand in this order.
screens! {
    Run: run::RunScreen, ShowRun;
    Suites: suites::Suites, ShowSuites;
    Fleet: fleet::FleetScreen, ShowFleet;
    Healing: healing::Healing, ShowHealing;
    History: history::History, ShowHistory;
}
