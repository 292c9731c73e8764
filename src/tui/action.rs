//! Everything that a person can ask of the console. Keys, footer, help and palette read this table.

use serde::Deserialize;

use crate::manual::pairing::Screen;

/// Where an action is on offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everywhere,
    Run,
    /// Acts on the run that is open or, in History, under the cursor.
    AnyRun,
    /// Acts on the case that is on screen, in a run or in Suites.
    AnyCase,
    Suites,
    ImportPreview,
    Starting,
    Healing,
    Fleet,
    History,
    Gallery,
}

/// What has the keyboard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyContext {
    Screen(Screen),
    Gallery,
    ImportPreview,
}

impl Scope {
    pub fn covers(self, context: KeyContext) -> bool {
        use KeyContext::Screen as On;
        matches!(
            (self, context),
            (Self::Everywhere, _)
                | (Self::Run | Self::AnyRun | Self::AnyCase, On(Screen::Run))
                | (Self::Suites | Self::Starting | Self::AnyCase, On(Screen::Suites))
                | (Self::Healing, On(Screen::Healing))
                | (Self::Fleet, On(Screen::Fleet))
                | (Self::History | Self::AnyRun | Self::Starting, On(Screen::History))
                | (Self::Gallery, KeyContext::Gallery)
                | (Self::ImportPreview, KeyContext::ImportPreview)
        )
    }
}

macro_rules! actions {
    ($($scope:ident { $($action:ident $label:literal $meaning:literal,)+ })+) => {
        /// Public interface: in snake case, these are the names in keys.toml.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Action { $($($action,)+)+ }

        impl Action {
            pub const ALL: &[Self] = &[$($(Self::$action,)+)+];

            pub fn scope(self) -> Scope {
                match self { $($(Self::$action)|+ => Scope::$scope,)+ }
            }

            /// The footer shows this beside the key.
            pub fn label(self) -> &'static str {
                match self { $($(Self::$action => $label,)+)+ }
            }

            /// Help and the palette show this.
            pub fn meaning(self) -> &'static str {
                match self { $($(Self::$action => $meaning,)+)+ }
            }
        }
    };
}

actions! {
    Run {
        Step "step ok" "Pass the step; the last one passes the case",
        Pass "pass" "Pass the case",
        Fail "fail" "Fail the case at this step, and say what happened",
        Block "block" "Mark the case as blocked, and say why",
        Skip "skip" "Skip the case",
        Note "note" "Write a note on this step",
        Explain "say why" "Add a reason to your last verdict",
        Attach "evidence" "Attach evidence to this step",
        Evidence "view evidence" "View or remove the case's evidence",
        Retest "retest" "Retest the case in a new attempt",
        RetestEdited "retest edited" "Retest the case with the text that it has been edited to",
        RunAutomation "auto" "Run the case's automated tests, which give it their verdict",
        OpenBrowser "browser" "Open the application in a browser that records your steps",
        AcceptChecks "accept checks" "Accept the checks that are offered for the last step",
        ReplayStep "replay step" "Replay this step in the browser",
        ReplayToHere "replay to here" "Replay the steps before this one, and hand the browser over",
        ReplayRun "replay" "Replay the selection, or every open case that has a recording",
        ContactSheet "pictures" "Open the case's steps and pictures in your web browser",
        NextCase "next case" "Go to the next case",
        PreviousCase "previous case" "Go to the previous case",
        NextOpen "next open" "Go to the next case without a verdict",
        NextReview "review" "Go to the next verdict that waits for review",
        Accept "confirm" "Confirm an agent's verdict, or settle a conflict",
        Reject "reject" "Reject an agent's verdict, or take the other side",
        Bug "bug" "Draft a bug from the failure",
        LinkBug "link bug" "Link an existing bug",
        Follow "follow" "Follow the agent, or stop following",
        Assign "assign" "Assign the case or the selection",
        Mine "mine" "Show only the cases assigned to you, or all again",
        CaseFromNote "note to case" "Turn a note into a new case",
        Pause "pause" "Pause or resume the run",
    }
    Suites {
        Start "start run" "Start a run of what is selected, or else listed",
        StartNamed "name and start" "Give the run a name, and start it",
        OtherPane "pane" "Move between suites and cases",
        Unfold "open folder" "Show the suites in this one, or go to its cases",
        Fold "close folder" "Go back to the suites, or hide those in this one",
        ReadCase "read" "Show the case on the whole screen, or the lists again",
        SaveSelection "save" "Save what is selected, or else listed, under a name",
        GateScope "gate scope" "Make the saved selection the gate's scope",
        SetPriority "priority" "Set the priority of the case or the selection",
        SetTags "tags" "Add or remove tags of the case or the selection",
        MoveCases "move" "Move the case or the selection to another suite",
        NewCase "new case" "Write a new case",
        Import "import" "Import cases from a file or a folder",
        Problems "broken files" "List the case files that cannot be read",
        Impact "changed" "List the tests and cases that the latest change touches",
        ImpactSince "changed since" "List what a change touches, since a ref or within a time",
    }
    AnyCase {
        EditCase "edit" "Edit the case's text here",
        Links "links" "Open a link or an image of the case",
    }
    ImportPreview {
        ConfirmImport "import" "Import the cases as they are shown",
        AsTitle "title" "Read the column as the title",
        AsSteps "steps" "Read the column as the steps",
        AsExpected "expected" "Read the column as the expected result",
        AsIgnored "ignore" "Leave the column out",
        ChooseRole "other role" "Choose what the column holds from a list",
        NextSample "next case" "Show the next case",
        PreviousSample "previous case" "Show the previous case",
    }
    Healing {
        Approve "approve" "Approve: write the selector and rerun its tests, or take the baseline",
        Dismiss "reject" "Reject the suggestion; it is not offered again",
        ChangeSelector "change" "Change the selector; it is checked against the stored page",
        Verify "rerun" "Rerun an approved selector's tests without healing",
        Screenshot "screenshot" "Open the screenshot outside",
    }
    Fleet {
        RunTests "run" "Run the automated tests",
        RunSomeTests "run some" "Run a file, a folder or the tests of some name",
        MeasureCoverage "coverage" "Run the tests and measure coverage",
        CancelJob "cancel" "Cancel the job, whoever started it",
        RerunFailedTests "rerun failed" "Run again what failed in the job",
        Watch "watch" "Run the tests whenever a file changes, or stop that",
        NextPane "pane" "Move between jobs, failures and output",
    }
    History {
        OpenRun "open" "Open the run",
        Quality "quality" "Switch between the runs and the gate, trends and flaky tests",
        Release "release" "Add up the builds of a release: newest results, and who has what left",
        Trace "requirements" "Show each requirement with its cases, results and bugs",
        ChooseBuilds "builds" "Choose the builds that the release adds up",
        Waive "waive" "Waive a violation of the gate, or withdraw a waiver",
    }
    AnyRun {
        Finalize "finalize" "Finalize the run and write its reports",
        Cancel "cancel run" "Cancel the run",
        Reopen "reopen" "Reopen a finalized or cancelled run",
        Report "report" "Write the reports and open the HTML one",
        Publish "publish" "Publish the run to Azure Test Plans or Jira",
        Rerun "rerun failed" "Rerun failed and blocked cases as a new run",
        RerunByStatus "rerun some" "Rerun the cases of the statuses that you choose",
        Compare "compare" "Compare with the selected run, or the one before",
        Audit "audit trail" "Read the audit trail",
        ExportAudit "export audit" "Export the audit trail as CSV",
        Export "export" "Export the run as a bundle, with its evidence",
    }
    Starting {
        RunOptions "env, build" "Set environment, build and configurations for new runs",
    }
    Gallery {
        RemoveEvidence "remove" "Remove this evidence",
    }
    Everywhere {
        ShowRun "run" "Show the Run screen",
        ShowSuites "suites" "Show the Suites screen",
        ShowFleet "fleet" "Show the Fleet screen",
        ShowHealing "healing" "Show the Healing screen",
        ShowHistory "history" "Show the History screen",
        Down "down" "Move down; in a run, by a step",
        Up "up" "Move up; in a run, by a step",
        First "first" "Go to the first in the list",
        Last "last" "Go to the last in the list",
        PageDown "page down" "Scroll down",
        PageUp "page up" "Scroll up",
        Select "select" "Select or deselect",
        SelectAll "select all" "Select all that is listed",
        Filter "filter" "Filter the list",
        Undo "undo" "Undo your last change in the run, to the cases, or on the board",
        Open "open outside" "Open outside: evidence, case file or report",
        Answer "agent" "Answer the agent's question, or write to it",
        Message "write" "Write to the agent, leaving its question open",
        Activity "activity" "Read the activity and messages in full",
        Team "team" "Show the team: who has done what, what is left, and when the run should end",
        Docs "docs" "Read the docs behind the case",
        SearchDocs "search docs" "Search the project's docs",
        Explore "explore" "Start an exploratory session",
        Merge "merge" "Merge a run bundle from another machine",
        Memory "memory" "Browse what agents have stored in their memory",
        Forget "delete" "Delete the stored item that is open",
        Draft "draft" "Show what you typed after a refused key, away from a case",
        Purge "purge" "Erase undone notes, removed evidence and known secrets from the disk",
        Connect "connect" "Show how to connect an agent",
        Palette "commands" "Find a command",
        Help "help" "Show keys and marks",
        Back "back" "Go back; clear a message, selection or filter",
        Redraw "redraw" "Draw the screen anew",
        Suspend "suspend" "Suspend to the shell",
        Quit "quit" "Quit; the run and your drafts are kept",
    }
}

impl Action {
    /// Whether the tester goes on to type text after its key.
    pub fn opens_editor(self) -> bool {
        use Action::*;
        matches!(
            self,
            Fail | Block
                | StartNamed
                | SaveSelection
                | SetTags
                | MoveCases
                | EditCase
                | Note
                | Explain
                | Attach
                | Bug
                | LinkBug
                | Assign
                | CaseFromNote
                | NewCase
                | Import
                | ImpactSince
                | ChangeSelector
                | RunSomeTests
                | Waive
                | Cancel
                | Publish
                | RunOptions
                | Filter
                | Answer
                | Message
                | SearchDocs
                | Explore
                | Merge
                | Memory
                | Palette
        )
    }

    /// Whether it decides something about the case under the cursor.
    pub fn is_verdict(self) -> bool {
        use Action::*;
        matches!(self, Step | Pass | Fail | Block | Skip | Retest | RetestEdited | Accept | Reject)
    }
}
