// What pages are made of. docs/ui.md shows how to add one.

export { Facts } from "../../engine/views/components/basics.tsx";
export { Action, Confirm, FormButton, notify } from "./action.tsx";
export { api, ApiFailure, apiUrl, asFailure, request, send, team } from "./api.ts";
export { Loaded, useData, useLoad } from "./data.tsx";
export { CloseDialog, DialogButton } from "./dialog.tsx";
export { Field, type FieldProps, Form, invalid, type Values } from "./form.tsx";
export { here, navigate, path, useQuery, withQuery } from "./location.ts";
export { Page, Section, StatusTabs, Tabs } from "./page.tsx";
export { May, useMay, useMe } from "./permissions.tsx";
export type { Params, Route } from "./route.ts";
export { Empty, Failure, Loading, sentence } from "./states.tsx";
export { actionsColumn, type Column, nameColumn, PagedTable, Table, useAll } from "./table.tsx";
export { bytes, Prose, Quiet, Tag, Time, type Tone, who, ZonedTime } from "./text.tsx";
