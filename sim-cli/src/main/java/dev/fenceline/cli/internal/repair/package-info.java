/**
 * Fixes in the user's own source. {@link Candidates} turns a finding into the edits that would mend
 * its usual causes, with a class for each family of causes, and {@link FixSearch} has them checked
 * until some pass. So a rule may guess: one that guesses wrong costs a trial, and is not shown.
 */
@NullMarked
package dev.fenceline.cli.internal.repair;

import org.jspecify.annotations.NullMarked;
