/**
 * The outline of a user's source, and changes to its text. It knows statements and brackets, not
 * types or macros: what is made from it is a guess, which a compiler and a check must confirm.
 */
@NullMarked
package dev.fenceline.cli.internal.source;

import org.jspecify.annotations.NullMarked;
