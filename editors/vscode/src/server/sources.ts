// Which files the server reads, and when they change.

import * as vscode from "vscode";

const FORTRAN = "f,for,ftn,f77,f90,f95,f03,f08,f18,cuf,fypp";
const INCLUDES = "h,inc,fh,fi,h90,intfb";

/** The Fortran ids are those of the Modern Fortran extension and of older ones. Include files have no id of their own. */
export const SOURCES = [
  ...["python", "FortranFreeForm", "FortranFixedForm", "fortran", "yaml"].map((language) => ({
    scheme: "file",
    language,
  })),
  { scheme: "file", pattern: `**/*.{${INCLUDES}}` },
];

/** Calls `listener` when a source or the configuration changes, in an editor or on disk. */
export function onDidChangeSources(listener: () => void): vscode.Disposable {
  const fortran = `${FORTRAN},${INCLUDES}`;
  const watcher = vscode.workspace.createFileSystemWatcher(
    `**/*.{py,toml,yaml,yml,${fortran},${fortran.toUpperCase()}}`,
  );
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(listener),
    watcher.onDidChange(listener),
    watcher.onDidDelete(listener),
    vscode.workspace.onDidChangeWorkspaceFolders(listener),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (vscode.languages.match(SOURCES, document)) listener();
    }),
  );
}
