//! What to do about a figure that misses its limit.

use super::{Check, first_few};
use crate::base::metric::Metric::*;

impl Check {
    pub fn remedy(&self) -> String {
        if self.figure.value.is_none() && self.metric == TeamServer {
            return format!("Catch up with the team: {}", self.figure.detail);
        }
        if self.figure.value.is_none() {
            return format!("Measure {}: {}", self.metric.label(), self.figure.detail);
        }
        let action = match self.metric {
            ManualPassRate => "Finish or retest the cases that have not passed",
            UntestedCases => "Test these cases on this build, or narrow the gate's scope",
            MissingTests => "Bring the tests back, or say in a waiver why they are gone",
            SkippedRuns => "Run the skipped tests, or say in a waiver why they do not apply",
            UncommittedCode => "Commit the changes, or have git ignore them, and test again",
            AgentVerdicts => "Have a person confirm or reject the agents' verdicts",
            PassRate | FailureRate => "Fix the failing tests",
            SkippedRate => "Run the skipped tests, or remove them",
            UnfinishedRuns => "Run the whole suite again",
            UnfinishedMeasurements => "Wait for what is under way, and repeat what has stopped",
            FlakyTests | TestQuality => "Steady the tests that `testdeck flaky` lists",
            Coverage | BranchCoverage | FunctionCoverage | StatementCoverage => {
                "Test what `testdeck coverage show` lists first"
            }
            SecurityIssues | CriticalFindings | HighFindings | MediumFindings | Findings => {
                "Fix the scanner's findings, or suppress the false ones"
            }
            LostHistory => "Restore the history, or give it up",
            TeamServer => "Mend or delete the rows that `testdeck team status` names",
            PendingHeals => "Review the suggestions on the Healing screen",
            Complexity | MaxComplexity | Maintainability | CodeSmells | TechnicalDebt => {
                "Split the most complex functions"
            }
            Duplication => "Merge the repeated code",
            LinesChanged | FilesChanged => "Release the change in smaller parts",
            ResponseTime | Throughput | ErrorRate | PerformanceScore | Regressions => {
                "Profile the application under the load that was measured"
            }
            DeploymentSuccessRate | RollbackRate | Incidents => {
                "Release in stages, with a rollback that has been tried"
            }
        };
        first_few(&self.figure.culprits).map_or(action.into(), |worst| format!("{action}: {worst}"))
    }
}
